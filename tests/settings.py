SECRET_KEY = "scaffold"
