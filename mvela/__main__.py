from mvela.cli import main

main(prog_name="mvela")
