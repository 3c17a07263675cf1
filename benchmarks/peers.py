"""Other methods on the same sets, measured with their authors' weights unless marked as published."""

# A set's name to PSNR, or to PSNR and SSIM.
SCORES = {
    "lowlight": {
        "SCI": {"lom-tenth": [14.4], "lol": [14.85, 0.524], "good_photos": [7.2]},
        "Zero-DCE++": {"lom-tenth": [14.2], "lol": [15.36, 0.568], "good_photos": [12.9]},
        "FLOL": {"lom-tenth": [23.5], "lol": [21.07, 0.816], "good_photos": [18.9]},
        "Zero-IG": {"lol": [22.19, 0.777]},
        "IAT": {"lom-tenth": [19.3], "lol": [23.38, 0.808], "good_photos": [10.9]},
        "LYT-Net": {"lom-tenth": [22.0], "lol": [24.13, 0.844], "good_photos": [18.4]},
        "HVI-CIDNet, as published": {"lol": [23.81, 0.857]},
        "Retinexformer, as published": {"lol": [25.16, 0.845]},
    },
    "dehaze": {
        "The hazy input": {"i_haze": [14.1], "hsts": [14.9], "reside_indoor": [13.8]},
        "Dark channel": {"i_haze": [13.9], "hsts": [16.8], "reside_indoor": [15.8], "good_photos": [16.2]},
        "AOD-Net": {"i_haze": [15.2], "hsts": [20.6], "reside_indoor": [18.4], "good_photos": [16.7]},
        "LKD-Net-T, outdoor weights": {
            "i_haze": [16.7],
            "hsts": [36.6],
            "reside_indoor": [25.0],
            "good_photos": [30.0],
        },
    },
}
# For 600x400, in one run.
MILLISECONDS = {
    "SCI": 6,
    "Zero-DCE++": 8,
    "FLOL": 165,
    "Zero-IG": 1310,
    "IAT": 839,
    "LYT-Net": 646,
    "HVI-CIDNet": 2252,
    "Retinexformer": 5200,
    "Dark channel": 31,
    "AOD-Net": 40,
    "LKD-Net-T": 1252,
}
