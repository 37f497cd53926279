"""Makes pip choose only wheels that run on RHEL 8. PEP 600 defines the names of this module and its function."""


def manylinux_compatible(major, minor, architecture):
    return (major, minor) <= (2, 28)
