"""What every layer needs: argument checks, atomic files, optional packages and plot style."""
