from envtriage.cli import main

main(prog_name="envtriage")
