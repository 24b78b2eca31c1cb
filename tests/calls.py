"""Plain HTTP calls, with the steps that most tests repeat."""

import httpx

# Each client would load the certificates again, which takes longer than most tests.
TLS = httpx.create_ssl_context()


def ok(response):
    assert response.is_success, response.text
    return response.json()


def refusal(response, status):
    """Return the detail of a well-formed error."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == status
    return response.json()["detail"]


def body(table):
    return {"content": table} if isinstance(table, str | bytes) else {"json": table}


class Api(httpx.Client):
    def __init__(self, url, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        super().__init__(base_url=url, headers=headers, timeout=120, verify=TLS)

    def upload(self, table, name="data", **options):
        """Store text or bytes as they are, and anything else as JSON."""
        return ok(self.put(f"/datasets/{name}", params=options, **body(table)))

    def append(self, table, name="data", **options):
        return ok(self.post(f"/datasets/{name}/rows", params=options, **body(table)))

    def change(self, name="data", **changes):
        return self.patch(f"/datasets/{name}", json=changes)

    def configure(self, name="data", **changes):
        return ok(self.change(name, **changes))

    def ask(self, instances, name="data", **options):
        return self.post("/predict", json={"dataset": name, "instances": instances, **options})

    def predict(self, instances, name="data", **options):
        return ok(self.ask(instances, name, **options))
