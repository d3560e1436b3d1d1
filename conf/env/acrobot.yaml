# Swing a two-link arm above a bar.
id: Acrobot-v1
