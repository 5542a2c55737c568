"""Fits k-means for every k: rows in, `Sweep` out.

In the kernels, rows lie in tiles of 32, turned on their side, and each tile is scored against two centres at
a time, or four on AVX-512.

Lloyd keeps labels, sums and distances from one k to the next. It revisits only tiles near a centre that
moved, against only the centres that could win there, or in most steps only those that hold some of its rows.
Centres step past their means, with momentum. A fit that falls too slowly to beat the best one at its k is
given up. Where there are few rows, Hartigan's single-row moves follow.

A pass groups a chunk's rows around the centres of the finest fit. For each k, one centre owns a group whole,
and only rivals within reach are scored. Fewer rows are grouped around a coarser fit, because each group has a
cost for every centre and column. A small table is not grouped at all.

The search runs in float32 on centred rows. Where the total inertia is over 20,000 times the smallest, it runs
again on float64 differences. Sums, inertia and labels are always float64, and sums are taken around nearby
anchors, so that nothing cancels.
"""
