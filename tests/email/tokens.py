"""An OAuth2 token endpoint on loopback."""

import base64
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.test_utils import TestServer

from parlant_adapters.email import OAuth2


class Tokens:
    def __init__(self, lifetime):
        self.lifetime = lifetime
        self.requests = []
        self.valid = set()
        self.refresh_token = "refresh-0"
        self.revoked = False
        self.next_tokens = []
        self.url = ""

    def oauth(self, **credentials):
        return OAuth2(token_url=self.url, client_id="shop", **credentials)

    def serve(self, host):
        """pymap has no XOAUTH2, so a valid token is passed on to it as the password."""

        def translate(line):
            tag, found, proof = line.partition(b" AUTHENTICATE XOAUTH2 ")
            if not found:
                return line
            token = base64.b64decode(proof).decode().partition("Bearer ")[2].strip("\1")
            password = (host.password if token in self.valid else "wrong").encode()
            return b'%b LOGIN "%b" "%b"\r\n' % (
                tag,
                host.address.encode(),
                password.replace(b"\\", b"\\\\").replace(b'"', b'\\"'),
            )

        host.rewrite_command = translate
        host.smtp_secrets = self.valid

    async def handle(self, request):
        form = dict(await request.post())
        self.requests.append(form)
        if self.revoked or form.get("refresh_token", self.refresh_token) != self.refresh_token:
            said = f"{form.get('refresh_token')} has expired"
            return web.json_response(
                {"error": "invalid_grant", "error_description": said}, status=400
            )
        token = self.next_tokens.pop(0) if self.next_tokens else f"access-{len(self.requests)}"
        answer = {"access_token": token, "expires_in": self.lifetime}
        self.valid.add(token)
        if "refresh_token" in form:
            answer["refresh_token"] = self.refresh_token = f"refresh-{len(self.requests)}"
        return web.json_response(answer)


@asynccontextmanager
async def token_server(lifetime=3600):
    tokens, app = Tokens(lifetime), web.Application()
    app.router.add_post("/token", tokens.handle)
    async with TestServer(app, host="127.0.0.1") as server:
        tokens.url = str(server.make_url("/token"))
        yield tokens
