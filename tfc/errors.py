"""The exceptions that stand for a failed TF_Status, and their codes, under TensorFlow's names."""

OK = 0
CANCELLED = 1
UNKNOWN = 2
INVALID_ARGUMENT = 3
DEADLINE_EXCEEDED = 4
NOT_FOUND = 5
ALREADY_EXISTS = 6
PERMISSION_DENIED = 7
RESOURCE_EXHAUSTED = 8
FAILED_PRECONDITION = 9
ABORTED = 10
OUT_OF_RANGE = 11
UNIMPLEMENTED = 12
INTERNAL = 13
UNAVAILABLE = 14
DATA_LOSS = 15
UNAUTHENTICATED = 16


class OpError(Exception):
    """A call of the C API failed. `message` says why, and `error_code` is its TF_Code."""

    error_code: int = UNKNOWN

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message


class CancelledError(OpError):
    """The work was cancelled."""

    error_code = CANCELLED


class UnknownError(OpError):
    """No other code fits."""

    error_code = UNKNOWN


class InvalidArgumentError(OpError):
    """An input, attribute or request is wrong in itself."""

    error_code = INVALID_ARGUMENT


class DeadlineExceededError(OpError):
    """The time allowed ran out."""

    error_code = DEADLINE_EXCEEDED


class NotFoundError(OpError):
    """There is no such file, op, kernel or resource."""

    error_code = NOT_FOUND


class AlreadyExistsError(OpError):
    """What was to be made is there already."""

    error_code = ALREADY_EXISTS


class PermissionDeniedError(OpError):
    """The system refused access."""

    error_code = PERMISSION_DENIED


class ResourceExhaustedError(OpError):
    """Memory or another resource ran out."""

    error_code = RESOURCE_EXHAUSTED


class FailedPreconditionError(OpError):
    """Something else must happen first, such as initialising a variable."""

    error_code = FAILED_PRECONDITION


class AbortedError(OpError):
    """The work was given up midway."""

    error_code = ABORTED


class OutOfRangeError(OpError):
    """A read went past the end."""

    error_code = OUT_OF_RANGE


class UnimplementedError(OpError):
    """The request is valid, but tfc does not support it."""

    error_code = UNIMPLEMENTED


class InternalError(OpError):
    """tfc itself is at fault."""

    error_code = INTERNAL


class UnavailableError(OpError):
    """Something needed cannot be reached for now."""

    error_code = UNAVAILABLE


class DataLossError(OpError):
    """Stored data is damaged or cut short."""

    error_code = DATA_LOSS


class UnauthenticatedError(OpError):
    """Credentials are missing or wrong."""

    error_code = UNAUTHENTICATED


_BY_CODE = {error.error_code: error for error in OpError.__subclasses__()}
