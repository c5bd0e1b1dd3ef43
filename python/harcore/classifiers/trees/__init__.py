"""Decision trees and ensembles of them."""
