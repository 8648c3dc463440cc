import errno

DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class ModelError(Exception):
    """A model cannot be found, read, fetched or trained. The message is written for the user."""
