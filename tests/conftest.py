from semimix_cli.__main__ import prepare_process

prepare_process()  # most tests run the command's code in this process
