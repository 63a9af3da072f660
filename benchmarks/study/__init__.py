"""SRC and kernel SRC against a linear SVM and nearest neighbours, on faces and digits."""
