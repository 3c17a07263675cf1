# zoo train merid-finish data.root=DATA/lol train.init=runs/merid --out runs/merid-finish
base: merid
summary: MERID's 2D network at a width that a CPU can train, finished on large crops
augment: {crop: [48, 72], patches: 4, scale: [0.12, 1]}
train: {steps: 5500, batch: 5, lr: 1.6e-3, schedule: linear, hold: 0.3, warmup: 0.02, ema: 0.997, checks: 2, keep: last, seed: 1}
