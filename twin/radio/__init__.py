"""From positions to link gains and rates: path loss, line of sight, fading and coverage."""
