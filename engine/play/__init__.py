"""Input, camera controls, timers, scripts, particles, the overlay and sound."""
