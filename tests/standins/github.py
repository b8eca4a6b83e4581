"""GitHub's releases, tags and Pages for one repository, on loopback, with the rules that a release can break."""

import json
import re
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qs, unquote, urlsplit

REPOSITORY, TOKEN = "Owner/mlir", "secret"


class Refused(Exception):
    pass


class Handler(SimpleHTTPRequestHandler):
    def __init__(self, request, client, server):
        super().__init__(request, client, server, directory=server.pages)

    def log_message(self, *_):
        pass

    def end_headers(self):
        self.send_header("Cache-Control", "max-age=600")
        super().end_headers()

    def answer(self, status, body=b"", **headers):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content * (self.command != "HEAD"))

    def serve(self):
        hub, url = self.server, urlsplit(self.path)
        path, query = unquote(url.path), {key: value for key, (value,) in parse_qs(url.query).items()}
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if found := re.fullmatch(rf"/{REPOSITORY}/releases/download/(.+)/([^/]+)", path):
            asset = hub.uploaded(found[1]).get(found[2])
            return self.answer(302, Location=f"{hub.url}/blobs/{asset['id']}") if asset else self.answer(404)
        if path.startswith("/blobs/"):
            if "Authorization" in self.headers:
                return self.answer(400)
            return self.answer(200, hub.assets[int(path.removeprefix("/blobs/"))]["content"])
        if not path.startswith("/api/"):
            return getattr(SimpleHTTPRequestHandler, f"do_{self.command}")(self)
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            return self.answer(401)
        hub.calls += 1
        fault, path = hub.fault(hub.calls), path.removeprefix(f"/api/repos/{REPOSITORY}/")
        if fault == "error":
            if "name" in query:
                hub.upload(int(path.split("/")[1]), query["name"], b"", "starter")
            return self.answer(502)
        if self.command == "GET" and (found := re.fullmatch(r"releases/assets/(\d+)", path)) and not fault:
            return self.answer(302, Location=f"{hub.url}/blobs/{found[1]}")
        try:
            result = hub.call(self.command, path, query, body)
        except Refused as error:
            return self.answer(422, {"message": str(error)})
        return self.answer(502) if fault == "answer lost" else self.answer(200, result)

    do_GET = do_HEAD = do_POST = do_PATCH = do_DELETE = serve


class GitHub(ThreadingHTTPServer):
    def __init__(self, pages):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.pages, self.ids = f"http://127.0.0.1:{self.server_port}", pages, count(1)
        self.releases, self.assets, self.tags, self.dispatched = {}, {}, {}, []
        self.calls, self.fault, self.workflows_changed, self.capacity = 0, lambda _: None, False, 1000
        self.variables = {
            "GITHUB_API_URL": f"{self.url}/api",
            "GITHUB_SERVER_URL": self.url,
            "GITHUB_REPOSITORY": REPOSITORY,
        }

    def release(self, tag):
        return next((row for row in self.releases.values() if row["tag_name"] == tag and not row["draft"]), None)

    def held(self, number):
        return [asset for asset in self.assets.values() if asset["release"] == number]

    def uploaded(self, tag):
        held = self.held(release["id"]) if (release := self.release(tag)) else ()
        return {asset["name"]: asset for asset in held if asset["state"] == "uploaded"}

    def files(self, tag):
        """What a visitor can download."""
        return {name: asset["content"] for name, asset in self.uploaded(tag).items()}

    def save(self, row):
        if row["target_commitish"] != "main":
            raise Refused("Resource not accessible by integration")
        if not row["draft"]:
            if (self.release(row["tag_name"]) or row)["id"] != row["id"]:
                raise Refused("tag_name already_exists")
            self.tags.setdefault(row["tag_name"], "main")
        self.releases[row["id"]] = row
        return row

    def create(self, **fields):
        number = next(self.ids)
        upload = f"{self.url}/api/repos/{REPOSITORY}/releases/{number}/assets{{?name,label}}"
        return self.save({"id": number, "upload_url": upload, "draft": False, "target_commitish": "main", **fields})

    def upload(self, release, name, content, state="uploaded"):
        name, number, held = re.sub(r"[^\w.+-]", ".", name), next(self.ids), self.held(release)
        if len(held) >= self.capacity or name in (asset["name"] for asset in held):
            raise Refused(f"{name} exists already, or the release is full")
        url = f"{self.url}/api/repos/{REPOSITORY}/releases/assets/{number}"
        row = {"id": number, "release": release, "name": name, "size": len(content), "state": state, "url": url}
        self.assets[number] = {**row, "content": content}
        return row

    def call(self, method, path, query, body):
        def page(rows):
            size = min(int(query.get("per_page", 30)), 100)
            return [{**row, "content": None} for row in rows][(int(query.get("page", 1)) - 1) * size :][:size]

        fields = json.loads(body) if body and "name" not in query else {}
        match method, *path.split("/"):
            case "GET", "releases":
                return page(reversed(self.releases.values()))
            case "POST", "releases":
                return self.create(**fields)
            case "PATCH", "releases", number:
                return self.save(self.releases[int(number)] | fields)
            case "DELETE", "releases", number:
                del self.releases[int(number)]
            case "GET", "releases", number, "assets":
                return page(self.held(int(number)))
            case "POST", "releases", number, "assets":
                return self.upload(int(number), query["name"], body)
            case "DELETE", "releases", "assets", number:
                del self.assets[int(number)]
            case "GET", "git", "matching-refs", "tags", start:
                tags = (tag for tag in self.tags if tag.startswith(start))
                return [{"ref": f"refs/tags/{tag}", "object": {"sha": self.tags[tag]}} for tag in tags]
            case "POST" | "PATCH", "git", "refs", *rest:
                tag = fields.get("ref", "/".join(["refs", *rest])).removeprefix("refs/tags/")
                if self.workflows_changed or (tag in self.tags) != (method == "PATCH"):
                    raise Refused("Resource not accessible by integration")
                self.tags[tag] = fields["sha"]
            case "POST", "actions", "workflows", workflow, "dispatches":
                self.dispatched.append((workflow, fields["ref"]))
            case _:
                raise Refused(f"{method} {path} is not in the API")
        return b""
