"""Audio in: files, pipes and microphones, all as 16 kHz mono."""
