from covstab_service.cli import main

main(prog_name="covstab")
