"""Glaucoma from the raw disc cube. Here a cube is a tensor (N, depth, B-scan, A-scan) on a model's grid."""
