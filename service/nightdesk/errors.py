"""The failures that we expect. Each message names the cause and, where there is one, the cure."""


class NightdeskError(Exception):
    http_status = 500


class InvalidInput(NightdeskError):
    http_status = 422


class Forbidden(NightdeskError):
    http_status = 403


class NotFound(NightdeskError):
    http_status = 404


class Conflict(NightdeskError):
    http_status = 409


class SetupError(NightdeskError):
    """Something that the service needs is missing and could not be fetched or started."""


class Unreadable(NightdeskError):
    """A file or page gave no text."""


class Gone(Unreadable):
    """The server says that there is no such page."""


class Refused(Unreadable):
    """A request was not sent, because of where it would go or what it could reveal."""


class SearchUnavailable(NightdeskError):
    pass


class ModelError(NightdeskError):
    pass


class OutOfBudget(NightdeskError):
    pass


class Cancelled(NightdeskError):
    pass
