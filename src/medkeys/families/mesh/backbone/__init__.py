"""The backbone of `mesh-seq2seq` and `mesh-transformer`: embeddings, the shortlist and its reranker."""
