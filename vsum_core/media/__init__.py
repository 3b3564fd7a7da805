"""Reading video: packets, decoders, samples and stills."""
