"""Real ways in which a download fails, on servers of our own."""

import socket
import time
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler

import pytest
from huggingface_hub import close_session, constants
from toys import serving

from semgraph import clear_cache
from semgraph.text.backends import _encoders, _hub, _models

OUTAGES = ["closed port", "proxy", "403", "404", "503", "cut"]


def restart():
    """Forget all that this process knows of models."""
    clear_cache()
    for cached in (_hub.find_commit, _models._find_modules, _encoders._cached_encoder):
        cached.cache_clear()


@contextmanager
def failing_server(outage):
    """The URL of a server that gives no file. Clients retry without their pauses meanwhile."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if outage != "cut":
                return self.send_error(int(outage) if outage.isdigit() else 403)
            self.send_response(200)
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("ETag", "b" * 40)
            self.send_header("Content-Length", "1000")
            return self.end_headers()

        do_HEAD = do_CONNECT = do_GET

        def log_message(self, *arguments):
            pass

    with ExitStack() as stack:
        url = stack.enter_context(serving(Handler))
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.setattr(time, "sleep", lambda seconds: None)
        patch.setattr("urllib.request._opener", None)  # it keeps the proxies of its first use
        patch.setenv("no_proxy", "" if outage == "proxy" else "127.0.0.1")
        patch.delenv("NO_PROXY", raising=False)
        if outage == "proxy":
            patch.setenv("https_proxy", url)
            url = url.replace("http", "https")
        elif outage == "closed port":
            unheard = stack.enter_context(socket.socket())
            unheard.bind(("127.0.0.1", 0))
            url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        yield url


@contextmanager
def hub_at(url, cache, is_offline=False):
    """As if the process had started with this hub and this cache."""
    with pytest.MonkeyPatch.context() as patch:
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        patch.setattr(constants, "ENDPOINT", url)
        patch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        # transformers keeps its first client, which must not outlive this server.
        patch.setattr("transformers.utils.hub._hf_api", None, raising=False)
        patch.setattr(constants, "HF_HUB_OFFLINE", is_offline)
        patch.setattr(constants, "HF_HUB_CACHE", str(cache))
        patch.delenv("SENTENCE_TRANSFORMERS_HOME", raising=False)
        restart()
        close_session()
        try:
            yield
        finally:
            restart()
            close_session()


@contextmanager
def failing_hub(outage, cache):
    """One of the ``OUTAGES``, or ``"offline"``."""
    with failing_server(outage) as url, hub_at(url, cache, outage == "offline"):
        yield
