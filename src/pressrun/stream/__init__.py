"""The algorithm: admit, deliver, finalise, barrier. All I/O goes through the seams."""
