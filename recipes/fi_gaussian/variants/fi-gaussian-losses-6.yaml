base: fi-gaussian-paper
summary: "Table VII: the first 6 of the seven losses"
losses: {contrastive: null}
