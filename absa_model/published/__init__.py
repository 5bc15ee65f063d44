"""The two published methods, as parts that the one pipeline can be configured with.

A: Bhamare and Prabhu, PeerJ Computer Science 7:e347, 2021, doi 10.7717/peerj-cs.347.
B: TEM Journal 10(1), 82-94, 2021, doi 10.18421/TEM101-11.
"""
