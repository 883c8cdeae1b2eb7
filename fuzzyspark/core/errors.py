"""What we raise and warn."""


class InputError(ValueError):
    """Params or data that cannot be used. The message names the cause and the remedy."""


class ClusteringWarning(UserWarning):
    """The fit finished, but its result deserves a second look."""


class InvalidModel(ArithmeticError):
    """Corrected or extrapolated sums describe no model, such as a cluster of negative weight."""
