"""What is measured of the data and of each candidate. Nothing here is learned."""
