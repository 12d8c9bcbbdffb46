"""The API's routes, as its OpenAPI description gives them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Operation:
    name: str
    method: str
    path: str
    role: str
    arguments: dict
    """The schema of each, by name."""
    required: list


def resolve(description, schema):
    return description["components"]["schemas"][schema["$ref"].rpartition("/")[2]]


def operations(client):
    description = client.get("/api/openapi.json").json
    found = []
    for path, methods in description["paths"].items():
        for method, operation in methods.items():
            arguments = {one["name"]: one["schema"] for one in operation["parameters"]}
            required = [one["name"] for one in operation["parameters"] if one["required"]]
            for content in operation.get("requestBody", {}).get("content", {}).values():
                body = resolve(description, content["schema"])
                arguments |= body["properties"]
                required += body.get("required", [])
            name, role = operation["operationId"], operation["x-role"]
            found.append(Operation(name, method.upper(), path, role, arguments, required))
    return found
