# zoo train merid-finish data.root=DATA/lol train.init=runs/merid --out runs/merid-finish
base: merid
summary: MERID's 2D network at a width that a CPU can train, finished on large crops
augment: {crop: [80, 120], patches: 4, scale: [0.35, 1]}
train: {steps: 800, batch: 4, lr: 8e-4, schedule: linear, warmup: 0.05, ema: 0.99, checks: 2}
