from tests.web.routes.table import ANYONE, Route

ROUTES = [Route("health", ANYONE)]
