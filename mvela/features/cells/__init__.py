"""Sets that divide the box into a grid of cells (Kerschke et al. 2014)."""
