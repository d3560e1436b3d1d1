# Stick or hit.
id: Blackjack-v1
