from hypothesis import HealthCheck, settings

# Seeded, and with no deadline, since the first call of a kernel compiles it.
settings.register_profile(
    "covstab", derandomize=True, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("covstab")
