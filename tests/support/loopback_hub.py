"""The part of the Hugging Face Hub's API that the real client calls, on loopback."""

import base64
import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.commits, self.blobs = {}, {}, {}
        self.refusals = {}  # a repository to the status and error code that it answers with
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def environment(self, home):
        quiet = {"HF_HUB_DISABLE_XET": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_ETAG_TIMEOUT": "10"}
        return quiet | {"HF_ENDPOINT": self.url, "HF_HOME": str(home), "HF_TOKEN": "dummy", "NO_PROXY": "127.0.0.1"}

    def files(self, repo, revision="main"):
        return self.commits[self.repos[repo]["refs"][revision]]

    def commit(self, repo, revision, files):
        sha = hashlib.sha1(str(len(self.commits)).encode()).hexdigest()
        self.commits[sha] = files
        self.repos[repo]["refs"] |= {revision: sha, sha: sha}
        return sha

    def stop(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, content, status=200, **headers):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in (headers | {"Content_Length": len(content)}).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def route(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if path == "/api/validate-yaml":
            errors = [{"message": '"datasets" must be an array'}] * (b"datasets: 3" in body)
            return self.reply({"errors": errors}, 400 if errors else 200)
        if path == "/api/repos/create":
            return self.create(json.loads(body))
        if path.startswith("/blobs/"):
            hub.blobs[path[7:]] = body
            return self.reply({})
        if path.endswith("/objects/batch"):
            objects = json.loads(body)["objects"]
            uploads = [blob | {"actions": {"upload": {"href": f"{hub.url}/blobs/{blob['oid']}"}}} for blob in objects]
            return self.reply({"objects": uploads})
        parts = re.fullmatch(r"(?:/api/models)?/([^/]+/[^/]+)(?:/(\w+)/([^/]+)/?(.*))?", path)
        if parts and parts[1] in hub.refusals:
            status, code = hub.refusals[parts[1]]
            return self.reply({"error": "No entry"}, status, X_Error_Code=code)
        if not parts or parts[1] not in hub.repos:
            return self.reply({}, 404, X_Error_Code="RepoNotFound")
        repo, action, revision, name = parts[1], parts[2] or "revision", parts[3] or "main", parts[4]
        if action == "branch":
            hub.repos[repo]["refs"].setdefault(revision, hub.repos[repo]["refs"]["main"])
            return self.reply({})
        if revision not in hub.repos[repo]["refs"]:
            return self.reply({}, 404, X_Error_Code="RevisionNotFound")
        return self.serve(repo, action, revision, name, body)

    def create(self, asked):
        repo = f"{asked['organization']}/{asked['name']}"
        known = repo in self.server.repos
        if not known:
            private = asked.get("private", asked.get("visibility") == "private")
            self.server.repos[repo] = {"private": private, "refs": {}}
            self.server.commit(repo, "main", {})
        return self.reply({"url": f"{self.server.url}/{repo}"}, 409 if known else 200)

    def serve(self, repo, action, revision, name, body):
        hub = self.server
        sha, files = hub.repos[repo]["refs"][revision], hub.files(repo, revision)
        if action == "preupload":
            modes = {
                file["path"]: file["path"].endswith((".safetensors", ".bin")) for file in json.loads(body)["files"]
            }
            answers = [
                {"path": p, "uploadMode": "lfs" if big else "regular", "shouldIgnore": False}
                for p, big in modes.items()
            ]
            return self.reply({"files": answers})
        if action == "commit":
            files = dict(files)
            for line in map(json.loads, body.splitlines()):
                if line["key"] == "file":
                    files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
                elif line["key"] == "deletedFile":
                    del files[line["value"]["path"]]
                elif line["key"] == "lfsFile":
                    files[line["value"]["path"]] = hub.blobs[line["value"]["oid"]]
            sha = hub.commit(repo, revision, files)
            return self.reply({"commitOid": sha, "commitUrl": f"{hub.url}/{repo}/commit/{sha}"})
        if action == "revision":
            return self.reply({"id": repo, "sha": sha, "siblings": [{"rfilename": path} for path in files]})
        oids = {path: hashlib.sha1(content).hexdigest() for path, content in files.items()}
        if action == "tree":
            return self.reply([{"type": "file", "path": p, "size": len(files[p]), "oid": oids[p]} for p in files])
        if name not in files:
            return self.reply({}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=sha)
        return self.reply(files[name], ETag=f'"{oids[name]}"', X_Repo_Commit=sha)

    do_GET = do_HEAD = do_POST = do_PUT = route
