base: fi-gaussian-losses-2
summary: "Table VII: the first 1 of the seven losses"
losses: {ssim: null}
