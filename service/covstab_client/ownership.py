"""Whoever can write to a state folder can plant a token, a URL or results in it."""

import os
import stat
import sys
from pathlib import Path


def others_can_write(path: Path) -> bool:
    """Whether anyone but its owner can change a file or a folder. Windows does not say so in the mode."""
    if sys.platform == "win32":
        return False
    status = path.stat()
    if status.st_mode & stat.S_IWOTH:
        return True
    return bool(status.st_mode & stat.S_IWGRP) and not _is_owners_own_group(status)


def belongs_to_another(path: Path) -> bool:
    """Root counts as no other user, since it can change anything anyway."""
    return sys.platform != "win32" and path.lstat().st_uid not in (os.geteuid(), 0)


def _is_owners_own_group(status: os.stat_result) -> bool:
    """Many systems give each user a group of their own, and let that group write by default."""
    import grp
    import pwd

    try:
        owner, group = pwd.getpwuid(status.st_uid), grp.getgrgid(status.st_gid)
    except KeyError:
        return False
    return group.gr_name == owner.pw_name and set(group.gr_mem) <= {owner.pw_name}
