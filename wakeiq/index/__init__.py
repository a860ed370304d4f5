"""What every index in memory is built from: columns, postings, vectors and their cache."""
