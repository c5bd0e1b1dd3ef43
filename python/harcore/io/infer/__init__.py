"""Works out a `LogSchema` from the first rows of a log. Every guess is made here."""
