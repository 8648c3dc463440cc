"""The OpenAPI description, and Swagger UI with nothing from a CDN."""

from importlib.resources import files
from typing import Any, Literal

from fastapi import FastAPI, Request, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse, JSONResponse

from intently.api.problems import Problem
from intently.api.routing import needs, new_router

router = new_router("docs")


class DescribedApp(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """FastAPI's description, with the parts that every route refers to."""
        description = super().openapi()
        components = description["components"]
        components["schemas"]["Problem"] = Problem.model_json_schema()
        components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        return description


@router.get("/openapi.json", include_in_schema=False)
@needs(None)
def openapi(request: Request) -> Response:
    return JSONResponse(request.app.openapi())


@router.get("/docs", include_in_schema=False)
@needs(None)
async def swagger_page() -> Response:
    # Relative addresses, so that the page also works under a proxy's prefix.
    return get_swagger_ui_html(
        openapi_url="openapi.json",
        title="Intently API",
        swagger_js_url="docs/swagger-ui-bundle.js",
        swagger_css_url="docs/swagger-ui.css",
        swagger_favicon_url="docs/favicon-32x32.png",
        swagger_ui_parameters={"validatorUrl": None},
    )


@router.get("/docs/{asset}", include_in_schema=False)
@needs(None)
async def swagger_asset(
    asset: Literal["swagger-ui-bundle.js", "swagger-ui.css", "favicon-32x32.png"],
) -> Response:
    return FileResponse(str(files("fastapi_swagger.resources") / asset))
