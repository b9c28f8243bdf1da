"""The error for a model that has no answer we can vouch for."""


class NoReference(Exception):
    """No exact or error-controlled answer exists for this model. The message says why."""


class Unsettled(NoReference, ArithmeticError):
    """One summary of a solved model cannot be vouched for. A report leaves it blank."""
