from hdedge.cli import main

main(prog_name="hdedge")
