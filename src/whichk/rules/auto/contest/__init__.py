"""Where k-means leaves doubt, the partitions of every geometry compete, and a network ranks them."""
