"""Prints the OpenAPI description: `python -m intently.api > docs/openapi.json`."""

import json

from intently.api.app import create_app

if __name__ == "__main__":
    print(json.dumps(create_app().openapi(), indent=1))
