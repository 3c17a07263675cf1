base: glfs-paper
summary: "Table VII: the fine tokenizer alone"
model: {tokenizer: {type: FineGaussianTokenizer}}
