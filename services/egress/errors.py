"""What egress answers by itself, in the shape of the API's own errors."""

from aiohttp import web

from shared.messages.spend import Refusal


class Failure(Exception):
    """Trouble that may pass, so the client may try again."""

    def __init__(self, status: int, message: str, kind: str = "api_error") -> None:
        super().__init__(message)
        self.status, self.kind = status, kind

    def response(self) -> web.Response:
        error = {"type": self.kind, "message": str(self)}
        return web.json_response({"type": "error", "error": error}, status=self.status)


class Refused(Failure):
    def __init__(self, kind: Refusal, message: str) -> None:
        is_about_money = kind in (Refusal.BUDGET, Refusal.SHARE, Refusal.TURN_CAP)
        super().__init__(402 if is_about_money else 403, message, kind)

    def response(self) -> web.Response:
        response = super().response()
        response.headers["x-should-retry"] = "false"
        return response
