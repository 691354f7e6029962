def query(url, method="GET", opts=None, **kwargs):
    return __salt__["http.query"](url, method=method, **kwargs)
