"""The one error for a model or a data set that cannot be had."""

from urllib.error import URLError


class UnavailableError(OSError, ValueError):
    """Either a name is wrong or the way to it is shut, and a server's refusal may mean both."""


def plain_cause(error: BaseException) -> str:
    """What went wrong first, on one line, from under the errors that libraries wrap it in."""
    if status := getattr(getattr(error, "response", error), "status_code", None):
        return f"the server answered with error {status}"
    if error.__cause__ and not isinstance(error, UnavailableError):
        return plain_cause(error.__cause__)
    reason = error.reason if isinstance(error, URLError) else error
    return str(reason).strip().partition("\n")[0].rstrip(".") or type(error).__name__
