import hashlib


def id_for(name: str, fingerprint: str, project_id: int | None) -> str:
    """The same folder has another id in each project, so that none can see or prune another's."""
    return f"{name}-{hashlib.sha256(f'{fingerprint} {project_id}'.encode()).hexdigest()[:12]}"
