def main( {
