"""What is measured of latent classes: their likelihood against that of traits, and the valleys between."""
